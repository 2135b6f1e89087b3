# CUDA source, compiled through the command.
