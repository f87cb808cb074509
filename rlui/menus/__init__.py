"""The menus under the sidebar: Share, Save, Export and Who won?"""
