from protection.cli import main

main()
