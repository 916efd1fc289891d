from watchrun.system.startup import quick_imports

with quick_imports():
    from watchrun.supervisor.main import main

main()
