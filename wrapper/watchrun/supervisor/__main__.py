from watchrun.system.startup import import_emulator, quick_imports

with quick_imports():
    import_emulator()
    from watchrun.supervisor.main import main

main()
