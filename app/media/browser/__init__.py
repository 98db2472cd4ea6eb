"""All use of Playwright. The rest of the lane sees only `session.BrowserSession`."""
