from w2vcli.cli.app import main

main()
