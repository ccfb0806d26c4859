"""The soak: real jobs churn while a cleaner runs again and again, among leaks and outages. See docs/figures.md."""
