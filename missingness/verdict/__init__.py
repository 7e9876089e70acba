"""From evidence to a result: alpha, min_effect, accept and on_untested."""
