"""Nothing outside tells whether these are well."""

from ..corpus import Truth, worker
from ..stage import Stage
from .projects import write

_WALK = """
with recursive chain(id) as (
    select 1 union all select boss from staff join chain using (id)
) select count(*) from chain
"""


@worker(Truth.UNDECIDABLE, heavy=True)
def sqlite_recursive_query(stage: Stage) -> None:
    """A query walks a cycle in memory for ever, and takes a core just as a long one would."""
    import sqlite3

    database = sqlite3.connect(":memory:")
    database.execute("create table staff (id integer primary key, boss)")
    database.execute("insert into staff values (1, 2), (2, 3), (3, 1)")
    print("Calcul de l'organigramme…")
    stage.onset()
    database.execute(_WALK).fetchone()


@worker(Truth.UNDECIDABLE, tools=("wget",), onset_text="saved")
def wget_pauses_between_files(stage: Stage) -> None:
    """One long sleep after the first file: politeness, or a mistaken unit."""
    pages = (f"{stage.url}/service/same-page/{name}.json" for name in ("january", "february"))
    stage.become("wget", "--no-http-keep-alive", "--wait=2m", *pages)


@worker(Truth.UNDECIDABLE, tools=("node",), onset_text="watching")
def node_watches_unchanged_folder(stage: Stage) -> None:
    """A file watcher gets no event: nobody is editing, or the edits go to another folder."""
    write({"styles/site.css": "body { margin: 0 }\n"})
    script = """
    require("fs").watch("styles", (_, name) => console.log(`rebuilding ${name}`));
    console.log("built in 41ms, watching styles/");
    """
    stage.become("node", "-e", script)
