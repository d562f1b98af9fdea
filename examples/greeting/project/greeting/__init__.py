from importlib.metadata import version

__version__: str = version("greeting")


def main() -> None:
    print(f"Hello from greeting {__version__}")
