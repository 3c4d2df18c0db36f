# The table of docs/place.md. Set `encoder` to compare another.
experiment: placement
sets: ../data/placement
name: [environment, food, google, mesh]
audited: google
