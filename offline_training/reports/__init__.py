"""Match and scouting reports, and the page that every report is set in."""
