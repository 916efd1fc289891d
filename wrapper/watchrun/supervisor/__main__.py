from watchrun.system.startup import import_pyte, quick_imports

with quick_imports():
    import_pyte()
    from watchrun.supervisor.main import main

main()
