"""What the web server does beside running pages."""
