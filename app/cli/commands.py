"""Every command, in the order of `--help`."""

from app.cli.group import Entry

COMMANDS = {
    "get": Entry("downloads:get", "Download files, and extract the archives among them."),
    "release": Entry("downloads:release", "Download and extract the assets that a manifest lists."),
    "releases": Entry("releases:releases", "List the releases that are installed."),
    "verify": Entry(
        "releases:verify", "Find a release's missing or changed files, or repair them."
    ),
    "enable": Entry("releases:enable", "Make the links that a release's manifest lists."),
    "disable": Entry("releases:disable", "Remove a release's links. Its files stay."),
    "rollback": Entry("releases:rollback", "Put back a release's previous version."),
    "remove": Entry("releases:remove", "Delete a release's links and files, but none of yours."),
    "media": Entry("downloads:media", "Save the video of a post or page, with a thumbnail."),
    "fic": Entry("downloads:fic", "Fetch and show the details of an AO3 work or series."),
    "recs": Entry("recs:recs", "Import, export or erase a Discord server's library of recs."),
    "follow": Entry("follows:follow", "Follow a playlist, a feed, a file, a manifest or a fic."),
    "follows": Entry("follows:follows", "List what is followed, with its last and next check."),
    "unfollow": Entry("follows:unfollow", "Stop following. What was saved stays."),
    "check": Entry("follows:check", "Check one follow, or all, now, and fetch what is new."),
    "files": Entry("reports:files", "List or search the files that were saved, newest first."),
    "login": Entry("logins:login", "Save a site's cookies, for all later jobs on that site."),
    "logins": Entry("logins:logins", "List the saved logins."),
    "logout": Entry("logins:logout", "Drop a saved login."),
    "jobs": Entry("reports:jobs", "List jobs, newest first."),
    "show": Entry("reports:show", "Show one job and its history."),
    "status": Entry("reports:status", "Show the queues, the workers, and whatever holds them up."),
    "health": Entry(
        "reports:health",
        "Exit 0 if this machine runs that worker or the reconciler. For health checks.",
    ),
    "cancel": Entry(
        "controls:cancel", "Stop a job, or a set of them, and delete the partial files."
    ),
    "retry": Entry(
        "controls:retry", "Run a failed or cancelled job again, fetching only what is missing."
    ),
    "pause": Entry("controls:pause", "Stop a job and keep its bytes, or hold a queue or a follow."),
    "resume": Entry("controls:resume", "Undo a pause, or end the wait that a host asked for."),
    "priority": Entry("controls:priority", "Move an unfinished job up or down its queue."),
    "forget": Entry("controls:forget", "Remove a finished job's record."),
    "prune": Entry(
        "controls:prune", "Forget old finished jobs and their partial files. Results stay."
    ),
    "config": Entry("controls:config", "Show or set a value that takes effect without a restart."),
    "up": Entry(
        "serve:up", "Run the service: broker, workers, reconciler, web, Flower and the bot."
    ),
    "worker": Entry(
        "serve:worker", "Run a worker for each queue, on a broker that is already running."
    ),
    "reconcile": Entry("serve:reconcile", "Run the reconciler, which retries and rescues jobs."),
    "web": Entry("serve:web", "Run the HTTP API and the dashboard."),
    "bot": Entry("serve:bot", "Run the Discord bot."),
    "backup": Entry("upkeep:backup", "Copy the database, also while the service runs."),
    "restore": Entry("upkeep:restore", "Restore a backup, or move it into an empty PostgreSQL."),
    "drives": Entry("upkeep:drives", "List the drives that results are on, or forget one."),
    "notices": Entry("upkeep:notices", "Show whether notices are delivered, or send a test."),
    "demo": Entry(
        "demo:demo", "Fetch an archive, a video and a fic from loopback. Needs no internet."
    ),
    "doctor": Entry("doctor:doctor", "Say what is missing on this machine, and how to get it."),
    "private-runtime": Entry("waiting:private_runtime", None),
}
