from watchrun.cli.main import main

main()
