"""The is-a graph as sparse tensors, and how a table becomes one."""
