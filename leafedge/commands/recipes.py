import click

from trainer.recipes import describe_bundled_recipes, find_recipe


@click.command()
@click.argument("name", required=False)
def recipes(name: str | None) -> None:
    """List the bundled recipes, or print one to copy: leafedge recipes beans > mine.yaml"""
    if name:
        click.echo(find_recipe(name).read_text("utf-8"), nl=False)
        return
    for bundled, summary in describe_bundled_recipes().items():
        click.echo(f"{bundled:26}{summary}")
