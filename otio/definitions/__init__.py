"""GEN and CON as patterns over IPA segments: the engine of definition files and `otio.build`."""
