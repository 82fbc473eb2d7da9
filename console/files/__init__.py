"""The Files page: uploads, downloads and linked folders."""
