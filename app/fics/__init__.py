"""The fic lane: metadata from AO3 and other sites, and each Discord server's library of recs."""
