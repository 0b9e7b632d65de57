packages:
  - packages/*
  - apps/*

# These ship their binaries as optional dependencies, so their install scripts have nothing to do.
ignoredBuiltDependencies:
  - esbuild
  - lmdb
  - msgpackr-extract
  - protobufjs
