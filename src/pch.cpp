// CMake needs a source file for the target that builds the precompiled header.
