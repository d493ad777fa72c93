"""The `demo` profile's drawn scenes."""
