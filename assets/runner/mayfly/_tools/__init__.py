"""The application's functions, which the code calls through the host.

internal/guest/tools is the other end. It checks every call, and trusts nothing that is done here.
"""
