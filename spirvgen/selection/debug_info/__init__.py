"""Debug info: `OpLine`, and NonSemantic.Shader.DebugInfo.100 where the target has it. It only ever observes."""
