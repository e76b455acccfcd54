from sersplat.cli import main

main()
