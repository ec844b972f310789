"""Pictures and pages. A picture is laid out once, as a Scene, which matplotlib or plain SVG then draws."""
