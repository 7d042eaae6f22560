"""What people read: pages, plots, tables and progress bars."""
