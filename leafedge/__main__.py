"""Lets `python -m leafedge` run the command line."""

from leafedge.cli import main

main(prog_name="leafedge")
