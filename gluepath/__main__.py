from gluepath.cli.main import main

raise SystemExit(main())
