//! The fixed-rate loop, its telemetry ring and overload control.
