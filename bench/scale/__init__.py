"""The controller under load: many Releases, a huge one, reaction times and a soak."""
