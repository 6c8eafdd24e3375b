"""The scene graph: column arrays, geometry, the networkx view and the library on disk."""
