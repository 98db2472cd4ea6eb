"""Makes requests: credentials, proxies and the address rule."""
