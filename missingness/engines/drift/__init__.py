"""Drift: do the holes of a batch arise as they did in accepted ones?"""
