"""Lets `import libvvtest` succeed. vvtest's own internals are not part of vvrun."""
