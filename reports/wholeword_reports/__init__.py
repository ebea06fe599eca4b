"""Turn the engine's reports into files for people: a self-contained HTML page and a CSV of the terms.

The command line writes these files and the service sends them, so both give the same bytes. The dashboard
builds its pages on the same views, templates and stylesheet. Nothing here needs a web server or a database.
"""
