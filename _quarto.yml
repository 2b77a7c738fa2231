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
        contents: source/*

metadata-files: [nbdev.yml]
