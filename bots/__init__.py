"""The Discord bot: commands, embeds and the notifier. Its decisions are made in `app.fics`."""
