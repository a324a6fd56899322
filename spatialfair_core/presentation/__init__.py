"""Results for people: findings in words, figures, reports and the lesson."""
