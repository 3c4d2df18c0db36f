"""Work in units that can be resumed, sharded and spread over processes."""
