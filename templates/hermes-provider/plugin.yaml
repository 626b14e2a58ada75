name: memidx
kind: exclusive
description: Recalls from Markdown notes the passages that a turn needs.
