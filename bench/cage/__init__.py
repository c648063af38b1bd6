"""CAGE"""
