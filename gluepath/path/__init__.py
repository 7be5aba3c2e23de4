"""From a measured sole to nozzle poses."""
