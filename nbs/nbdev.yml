project:
  output-dir: _docs

website:
  title: "adjnet"
  site-url: "https://adjnet.github.io/adjnet"
  description: "Lasso, ridge and elastic-net GLMs for tables full of categories"
  repo-branch: main
  repo-url: "https://github.com/adjnet/adjnet"

format-links:
  - html
  - format: commonmark
    text: Markdown
