"""Speed and scale, beside the tools that administrators use today. Run them with scripts/benchmark."""
