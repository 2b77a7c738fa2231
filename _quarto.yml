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
          - section: Overview
            contents: source/00_*
          - section: The GLM
            contents: source/01_glm/*
          - section: Inputs
            contents: source/02_inputs/*
          - section: Terms
            contents: source/03_terms/*
          - section: Passes over the rows
            contents: source/04_passes/*
          - section: Solvers
            contents: source/05_solvers/*
          - section: Tuning
            contents: source/06_tuning/*
          - section: Memory and Dask
            contents: source/07_sources/*
          - section: Results
            contents: source/08_results/*
          - section: Estimators
            contents: source/09_estimators/*
          - section: Diagnostics
            contents: source/10_diagnostics/*
          - section: Plots
            contents: source/11_plots/*
          - section: The report
            contents: source/12_reports/*
          - section: Data sets
            contents: source/13_data/*
          - section: "Appendix: compiling and threads"
            contents: source/99_base/*

metadata-files: [nbdev.yml]
