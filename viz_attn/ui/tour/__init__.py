"""The ten-minute tour: a list of links, each with a caption."""
