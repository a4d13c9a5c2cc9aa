from leafedge.cli import main

main(prog_name="leafedge")
