project:
  output-dir: _docs

website:
  title: "adjnet"
  site-url: "/"
  description: "Lasso, ridge and elastic-net GLMs for tables full of categories"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
