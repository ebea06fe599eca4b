from wholeword_cli.main import main

main()
