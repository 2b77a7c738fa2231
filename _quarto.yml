project:
  type: website
  resources: [katex/]

format:
  html:
    theme: [cosmo, styles.scss]
    toc: true
    keep-md: true
    highlight-style: github
    html-math-method: { method: katex, url: /katex/ }
    grid: { sidebar-width: 280px, body-width: 900px, margin-width: 220px }
  commonmark: default

website:
  page-navigation: true
  navbar:
    background: primary
    search: true
  sidebar:
    style: floating
    collapse-level: 2
    contents:
      - text: Home
        href: index.ipynb
      - section: Guide
        contents: guide/*
      - section: The paper
        contents: paper/*
      - section: Source, explained
        contents:
          - section: From a table to terms
            contents: source/0*
          - section: The engine
            contents: source/[12]*
          - section: The estimators
            contents: source/3*
          - section: A fitted model
            contents: source/[45]*
          - section: Data sets and Dask
            contents: source/[6-9]*

metadata-files: [nbdev.yml]
