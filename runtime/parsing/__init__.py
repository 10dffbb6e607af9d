"""Dependency trees and parts of speech, for taggers that read them."""
